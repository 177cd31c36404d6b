async ({ channel, message, priority = "normal" }) => {
  // A webhook posts to one channel. To add a channel, add it to the
  // parameter's allowed values, and its secret to the list below.
  const suffix = channel.toUpperCase().replaceAll("-", "_");
  const webhook = await getSecret(`SLACK_WEBHOOK_${suffix}`);

  // Escaped, so that a message cannot notify everyone or hide a link.
  const escaped = message
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
  const labels = { low: "Low priority: ", high: "HIGH PRIORITY: " };
  const text = (labels[priority] ?? "") + escaped;

  const reply = await fetch(webhook, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ text, mrkdwn: false }),
  });
  if (reply.status === 429) {
    const seconds = reply.headers.get("Retry-After") ?? 1;
    throw new Error(`Nothing was posted. Slack asks to wait ${seconds} s.`);
  }
  if (!reply.ok) throw new Error(`Slack answered: ${await reply.text()}`);
  return { sent: true, channel };
}
