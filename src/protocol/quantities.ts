/** In the units that the limits are stated in. */
export function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export function plural(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Such as `1.2M`. `Intl` could do it, but takes a tenth of a `paddock ls` to load. */
export function count(value: number): string {
  const power = [0, 1, 2, 3].find((each) => Math.abs(value) < 999.95 * 1000 ** each) ?? 4;
  return `${Math.round((10 * value) / 1000 ** power) / 10}${["", "K", "M", "B", "T"][power]}`;
}
