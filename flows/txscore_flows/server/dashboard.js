// Added to Prefect's dashboard: a link signs in, a run's page begins with its summary, and the form's sections fold.
(() => {
  const PASSWORD = "prefect-password"; // Where Prefect's own sign-in page keeps it.
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    localStorage.setItem(PASSWORD, btoa(token));
    history.replaceState(null, "", new URL("deployments?limit=50", document.currentScript.src));
  }

  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children); // Strings become text, never markup.
    return made;
  };
  const get = (route) =>
    fetch(`/api/txscore/runs/${route}`, { headers: { Authorization: `Basic ${localStorage.getItem(PASSWORD)}` } });

  async function open(route, name) {
    const response = await get(route);
    if (!response.ok) return alert(`${name} has been moved or deleted.`);
    if (!name.endsWith(".html")) {
      return element("a", { href: URL.createObjectURL(await response.blob()), download: name }).click();
    }
    // The sandbox keeps a file on disk away from the secret in this site's storage.
    const frame = element("iframe", { sandbox: "", srcdoc: await response.text() });
    frame.style = "position: fixed; inset: 0; width: 100%; height: 100%; border: 0";
    const tab = window.open().document;
    tab.title = name;
    tab.body.append(frame);
  }

  function summary(run, page) {
    const buttons = page.files.map((path, number) => {
      const name = path.split("/").pop();
      const verb = name.endsWith(".html") ? "Open" : "Download";
      return element("button", { onclick: () => open(`${run}/${number}`, name) }, `${verb} ${name}`);
    });
    // A summary's last paragraph is its result. Those before it say how the input was read.
    const paragraphs = page.files.length ? page.text.split("\n\n") : [page.text];
    const result = element("pre", {}, paragraphs.pop());
    const reading = [element("summary", {}, "How the input was read"), element("pre", {}, paragraphs.join("\n\n"))];
    const details = paragraphs.length ? [element("details", { open: !page.done }, ...reading)] : [];
    return [element("h2", {}, page.heading), ...buttons, result, ...details];
  }

  const panel = element("section", { id: "txscore-summary" });
  const currentRun = () => location.pathname.match(/\/flow-run\/([0-9a-f-]{36})/)?.[1];
  let shown = "";
  async function refresh() {
    const run = currentRun();
    const response = run && (await get(run).catch(() => null));
    const page = response?.ok && run === currentRun() && (await response.json());
    const latest = page ? JSON.stringify([run, page]) : "";
    if (page && latest !== shown) {
      panel.replaceChildren(...summary(run, page));
      panel.className = page.done ? "done" : "";
      setTimeout(() => dispatchEvent(new Event("visibilitychange")), 1000); // Prefect then fetches the state again.
    }
    shown = latest;
    if (!page) panel.remove();
    else if (!panel.isConnected) document.querySelector("main")?.prepend(panel);
    setTimeout(refresh, 700);
  }
  refresh();

  // A section of the settings is a field that holds a card of further fields, inside the field `settings`.
  const SECTION = "form fieldset .group:has(> fieldset > [data-slot=card])";
  addEventListener("click", (event) => {
    const section = event.target.closest("label")?.closest(".group");
    if (section?.matches(SECTION)) section.toggleAttribute("data-open");
  });

  const style = `
    ${SECTION} > div label { cursor: pointer }
    ${SECTION} > div label::before { content: "▸" }
    ${SECTION}[data-open] > div label::before { content: "▾" }
    ${SECTION}:not([data-open], :has(.text-destructive)) > fieldset { display: none }
    #txscore-summary { margin-bottom: 16px; padding: 12px 16px; border-left: 6px solid #d97706; border-radius: 8px;
      background: var(--card) }
    #txscore-summary.done { border-color: #16a34a }
    #txscore-summary h2 { font-weight: 600; overflow-wrap: anywhere }
    #txscore-summary button { margin: 8px 8px 0 0; padding: 4px 10px; border: 1px solid var(--border);
      border-radius: 6px; font-size: 14px; cursor: pointer }
    #txscore-summary summary { margin-top: 8px; font-size: 14px; cursor: pointer }
    #txscore-summary pre { margin-top: 8px; font-size: 13px; white-space: pre-wrap; overflow-wrap: anywhere }`;
  document.head.append(element("style", {}, style));
})();
