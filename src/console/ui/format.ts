const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const SECONDS_IN = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export function fromNow(time: string, now: number): string {
  const seconds = (Date.parse(time) - now) / 1000;
  const unit = SECONDS_IN.find(([, length]) => Math.abs(seconds) >= length);
  return unit ? relative.format(Math.round(seconds / unit[1]), unit[0]) : "just now";
}

export function moment(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

/** A list as people type it, with commas or spaces between. */
export function wordsIn(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** A `data:` URL has no origin, so even in a tab of its own it is no page of the console's. */
export function dataUrlOf(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
