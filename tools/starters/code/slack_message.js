async ({ channel, message, priority = "normal" }) => {
  // A webhook posts to one channel. To add one, add its name to the parameter and its secret below.
  const webhook = await getSecret(`SLACK_WEBHOOK_${channel.toUpperCase().replaceAll("-", "_")}`);

  // Escaped, so that a message cannot notify everyone or disguise a link.
  const escaped = message.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const prefix = { low: "Low priority: ", normal: "", high: "🚨 High priority: " }[priority];

  const reply = await fetch(webhook, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ text: prefix + escaped, mrkdwn: false }),
  });
  if (reply.status === 429) throw new Error(`Slack asks to wait ${reply.headers.get("Retry-After") ?? 1} s. Nothing was posted.`);
  if (!reply.ok) throw new Error(`Slack answered ${reply.status}: ${await reply.text()}`);
  return { sent: true, channel };
}
