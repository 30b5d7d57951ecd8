"""The barycentre training step in PyTorch. Arguments: the .npz problem, steps, and gpu or cpu.

The search has no gradient, and nothing waits for the device until the last step.
Prints the seconds per step and the first step's penalty as JSON.
"""

import json
import sys
import time

import numpy as np
import torch

problem, steps, device = np.load(sys.argv[1]), int(sys.argv[2]), "cuda" if sys.argv[3] == "gpu" else "cpu"
batches, defaulters = (torch.tensor(problem[name], device=device) for name in ["batches", "defaulters"])
count, least, most, margin = problem["window"].tolist()
NEIGHBORS, ALPHA = 10, 0.1
# Rows per `cdist` call: under 5 GB at 70,000 defaulters.
CHUNK = 16384
weights = encoder, encoder_bias, decoder, decoder_bias = [
    torch.tensor(problem[name], device=device, requires_grad=True)
    for name in ["encoder", "encoder_bias", "decoder", "decoder_bias"]
]
optimizer = torch.optim.Adam(weights, 0.01, fused=True)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
offsets = torch.arange(-margin, margin, device=device)


def encode(clients):
    return torch.addmm(encoder_bias, clients, encoder)


@torch.no_grad()
def locate():
    """The centre, and the rows on both sides of the boundary."""
    latent = encode(defaulters)
    nearest = [torch.cdist(rows, latent).topk(NEIGHBORS + 1, largest=False)[0] for rows in latent.split(CHUNK)]
    center = torch.cat(nearest)[:, 1:].sum(1).argmin(0, keepdim=True)
    distances, order = (latent - latent[center]).norm(dim=1).sort()
    sums = torch.nn.functional.pad(distances.cumsum(0), (1, 0))
    windows = sums[margin:] - sums[:-margin]
    size = least + (windows[least - margin : most - margin + 1] / windows[least : most + 1]).argmin()
    return center, order[size + offsets]


def step(batch):
    center, rows = locate()
    distances = (encode(defaulters[rows]) - encode(defaulters[center])).norm(dim=1)
    penalty = distances[:margin].mean() / distances[margin:].mean()
    error = torch.nn.functional.mse_loss(torch.addmm(decoder_bias, encode(batch), decoder), batch)
    optimizer.zero_grad()
    (error + ALPHA * penalty).backward()
    torch.nn.utils.clip_grad_norm_(weights, 1)
    optimizer.step()
    schedule.step()
    return penalty.detach()


def train():
    started = time.perf_counter()
    penalties = torch.stack([step(batches[number % len(batches)]) for number in range(steps)]).tolist()
    return time.perf_counter() - started, penalties[0]


penalty = train()[1]
print(json.dumps({"seconds": min(train()[0] for _ in range(3)) / steps, "penalty": penalty}))
