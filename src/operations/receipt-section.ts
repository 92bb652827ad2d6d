const [START, END] = ["<!-- paddock:receipt -->", "<!-- /paddock:receipt -->"];
/** GitHub refuses a longer body. */
const BODY_CHARS = 65_536;

/** A new pull request's body, which gives way if the two do not fit. */
export function bodyWithReceipt(body: string, receipt: string | undefined): string {
  if (receipt === undefined) return body.slice(0, BODY_CHARS).toWellFormed();
  const section = sectionOf(receipt);
  const text = withoutMarkers(body).slice(0, Math.max(0, BODY_CHARS - section.length - 2));
  return `${text.toWellFormed().trimEnd()}\n\n${section}`.trimStart();
}

/** An open pull request's body with a new receipt. All that people have written around the old one stays. */
export function replaceReceipt(body: string, receipt: string): string {
  const end = body.lastIndexOf(END);
  const start = body.lastIndexOf(START, end);
  if (end >= 0 && start >= 0) return body.slice(0, start) + sectionOf(receipt) + body.slice(end + END.length);
  return `${withoutMarkers(body).trimEnd()}\n\n${sectionOf(receipt)}`.trimStart();
}

function sectionOf(receipt: string): string {
  return `${START}\n\n${withoutMarkers(receipt).trim()}\n\n${END}`;
}

/** A space takes their place, so that the text on either side cannot join up into a new one. */
function withoutMarkers(text: string): string {
  return text.replaceAll(/<!-- \/?paddock:receipt -->/g, "\u00a0");
}
