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

/** Such as `$1,204.50`. An amount under a dime keeps three digits, as in `$0.00342`. */
export function dollars(usd: number): string {
  const digits = {
    maximumFractionDigits: 2,
    ...(usd > 0 && usd < 0.1 && { maximumFractionDigits: 2 - Math.floor(Math.log10(usd)) }),
  };
  return usd.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}

/** Such as `45s`, `12m` or `3h 05m`. */
export function runningTime(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${String(minutes % 60).padStart(2, "0")}m`;
}

/** Such as `28 KiB in 1.2s`. */
export function saveCost({ bytes, durationMs }: { bytes: number; durationMs: number }): string {
  return bytes === 0 ? "no change" : `${size(bytes)} in ${(durationMs / 1000).toFixed(1)}s`;
}
