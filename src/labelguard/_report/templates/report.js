(async () => {
  const PAGE = 100;
  const [body, query, rule, count, more, controls] =
    ["rows", "query", "rule", "count", "more", "controls"].map((id) => document.getElementById(id));
  if (!body) return;
  const text = atob(body.dataset.packed);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const all = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
  all.sort((a, b) => (a[0] !== "error") - (b[0] !== "error"));
  let matching = all;

  // Only a page of rows is ever in the document, and their cells are set as text.
  function extend() {
    for (const [severity, name, place, message] of matching.slice(body.rows.length, body.rows.length + PAGE)) {
      const row = body.insertRow();
      row.className = severity;
      for (const cell of [name, place]) row.insertCell().textContent = cell;
      row.insertCell().append(...message.split(/(?<![^\s(])`([^`]+)`/).map((part, position) =>
        position % 2 ? Object.assign(document.createElement("code"), { textContent: part }) : part));
    }
    count.value = `${body.rows.length.toLocaleString("en")} of ${matching.length.toLocaleString("en")}`;
    more.hidden = body.rows.length === matching.length;
  }

  function filter() {
    const wanted = query.value.toLowerCase();
    matching = all.filter(([, name, place, message]) =>
      (!rule.value || name === rule.value) && `${place} ${message}`.toLowerCase().includes(wanted));
    body.replaceChildren();
    extend();
  }

  query.oninput = rule.onchange = filter;
  more.onclick = extend;
  controls.hidden = false;
  filter();
})();
