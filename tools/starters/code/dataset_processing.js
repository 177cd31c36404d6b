async function* ({ group_by = "product" }) {
  const totals = {};
  let rows = 0;

  for (let page = 1; ; page++) {
    const reply = await fetch(`https://samples.hive.invalid/v1/orders?page=${page}`);
    if (!reply.ok) throw new Error(`Page ${page} could not be read: ${reply.status} ${reply.statusText}.`);
    const data = await reply.json();

    for (const order of data.rows) {
      const group = group_by === "month" ? order.ordered_on.slice(0, 7) : order.product;
      totals[group] = (totals[group] ?? 0) + order.total;
    }
    rows += data.rows.length;
    yield { progress: Math.round((100 * page) / data.pages), status: `Read ${rows} orders` };

    if (page >= data.pages) {
      yield { result: { rows, totals, sample: data.sample } };
      return;
    }
    await new Promise((resolve) => setTimeout(resolve, 150)); // Keeps under a service's rate limit.
  }
}
