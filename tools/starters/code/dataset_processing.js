async function* ({ group_by = "product" }) {
  const url = "https://samples.hive.invalid/v1/orders";
  const totals = {};
  let rows = 0;

  for (let page = 1; ; page++) {
    const reply = await fetch(`${url}?page=${page}`);
    if (!reply.ok) throw new Error(`Page ${page} failed: ${reply.status}.`);
    const data = await reply.json();

    for (const { product, ordered_on, total } of data.rows) {
      const group = group_by === "month" ? ordered_on.slice(0, 7) : product;
      totals[group] = (totals[group] ?? 0) + total;
    }
    rows += data.rows.length;
    const progress = Math.round((100 * page) / data.pages);
    yield { progress, status: `Read ${rows} orders` };

    if (page >= data.pages) {
      yield { result: { rows, totals, sample: data.sample } };
      return;
    }
    // A pause keeps under a service's rate limit.
    await new Promise((resolve) => setTimeout(resolve, 150));
  }
}
