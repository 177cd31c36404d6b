async ({ symbol }, { callTool }) => {
  // The three run at once, each as an execution of its own.
  const [quote, financials, ratings] = await Promise.all([
    callTool("get_stock_price", { symbol }),
    callTool("get_financials", { symbol }),
    callTool("get_analyst_ratings", { symbol }),
  ]);
  const ratio = quote.price / financials.earnings_per_share;
  const views = ["buy", "hold", "sell"];
  return {
    symbol: quote.symbol,
    price: quote.price,
    revenue_millions: financials.revenue_millions,
    price_to_earnings: Number(ratio.toFixed(1)),
    consensus: views.sort((a, b) => ratings[b] - ratings[a])[0],
    sample: quote.sample,
  };
}
