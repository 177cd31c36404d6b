async ({ location, units = "fahrenheit" }) => {
  // For a real service, change the URL, add its key under Secrets,
  // and send `await getSecret("NAME")` in a header.
  const url = new URL("https://samples.hive.invalid/v1/weather");
  url.searchParams.set("q", location);

  const reply = await fetch(url);
  if (!reply.ok) throw new Error(`The service answered ${reply.status}.`);

  const { celsius, ...rest } = await reply.json();
  const temperature = units === "celsius" ? celsius : celsius * 1.8 + 32;
  return { temperature: Math.round(temperature), units, ...rest };
}
