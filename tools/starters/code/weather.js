async ({ location, units = "fahrenheit" }) => {
  // For a real service, change the URL, add its key under Secrets, and send `await getSecret("NAME")`.
  const reply = await fetch(`https://samples.hive.invalid/v1/weather?${new URLSearchParams({ q: location })}`);
  if (!reply.ok) throw new Error(`The weather service answered ${reply.status} ${reply.statusText}.`);

  const { celsius, ...rest } = await reply.json();
  const temperature = units === "celsius" ? celsius : Math.round(celsius * 1.8 + 32);
  return { temperature, units, ...rest };
}
