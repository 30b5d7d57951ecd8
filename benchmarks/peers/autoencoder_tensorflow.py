"""The filter's training step in TensorFlow graph mode. Arguments: the .npz problem, steps, regulariser, form.

It has the same batches, network, boundary and optimiser, and the same savings that need no new kernel: the
whole loop is one graph, the search has no gradient, and only rows at the boundary are differentiated.
The `plain` form adds the norms to the matrix of products; the `tuned` form folds them into the product.
Prints the seconds per step and the first step's penalty as JSON.
"""

import json
import sys
import time

import numpy as np
import tensorflow as tf

problem, steps, regularizer, form = np.load(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:]
batches, defaulters = tf.constant(problem["batches"]), tf.constant(problem["defaulters"])
count, least, most, margin = problem["window"].tolist()
NEIGHBORS, ALPHA = 10, 0.1
names = ["encoder", "encoder_bias", "decoder", "decoder_bias"]
weights = encoder, encoder_bias, decoder, decoder_bias = [tf.Variable(problem[name]) for name in names]
optimizer = tf.keras.optimizers.Adam(tf.keras.optimizers.schedules.CosineDecay(0.01, steps), global_clipnorm=1)
optimizer.build(weights)


def encode(clients):
    return tf.nn.bias_add(clients @ encoder, encoder_bias)


def norm(vectors):
    return tf.sqrt(tf.reduce_sum(tf.square(vectors), -1) + 1e-12)


def search(latent):
    """Each point's neighbours, and the sum of its distances to them."""
    norms = tf.reduce_sum(tf.square(latent), 1, keepdims=True)
    if form == "tuned":
        ones = tf.ones_like(norms)
        left, right = tf.concat([2 * latent, -norms, -ones], 1), tf.concat([latent, ones, norms], 1)
        negated = tf.matmul(left, right, transpose_b=True)
    else:
        negated = tf.matmul(2 * latent, latent, transpose_b=True) - norms - tf.transpose(norms)
    closeness, indices = tf.math.top_k(negated, NEIGHBORS + 1)
    return indices, tf.reduce_sum(tf.sqrt(tf.maximum(-closeness[:, 1:], 0)), 1)


def ratio(inner, outer, previous):
    return tf.where(previous > 0, tf.maximum(previous, inner * inner / (previous + 1e-12)), inner) / outer


def step(batch, center, previous):
    latent = encode(defaulters)
    if regularizer != "stabilized":
        neighbors, distances = search(latent)
        center = tf.argmin(distances)
    if regularizer != "neighbor":
        distances = norm(latent - latent[center])
    negated, order = tf.math.top_k(-distances, most + margin)
    sums = tf.concat([[0], tf.cumsum(-negated)], 0)
    means = (sums[margin:] - sums[:-margin]) / margin
    ratios = ratio(means[least - margin : most - margin + 1], means[least : most + 1], previous)
    size = least + tf.argmin(ratios, output_type=tf.int32)
    rows = order[size - margin : size + margin]
    anchors = tf.gather(neighbors, rows) if regularizer == "neighbor" else tf.reshape(center, [1, 1])
    with tf.GradientTape() as tape:
        others = encode(tf.gather(defaulters, tf.reshape(anchors, [-1])))
        others = tf.reshape(others, [tf.shape(anchors)[0], -1, encoder.shape[1]])
        near = tf.reduce_sum(norm(encode(tf.gather(defaulters, rows))[:, None] - others), 1)
        inner = tf.reduce_mean(near[:margin])
        penalty = ratio(inner, tf.reduce_mean(near[margin:]), previous)
        loss = tf.reduce_mean(tf.square(encode(batch) @ decoder + decoder_bias - batch)) + ALPHA * penalty
    optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
    return penalty, inner if regularizer == "stabilized" else previous


@tf.function
def train(center):
    first, previous = 0.0, 0.0
    for number in tf.range(steps):
        penalty, previous = step(batches[number % len(batches)], center, previous)
        first = tf.where(number == 0, penalty, first)
    return first


def timed_run():
    started = time.perf_counter()
    train(center).numpy()
    return time.perf_counter() - started


center = tf.argmin(search(encode(defaulters))[1])
penalty = float(train(center))
print(json.dumps({"seconds": min(timed_run() for _ in range(3)) / steps, "penalty": penalty}))
