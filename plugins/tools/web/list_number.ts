const ROMAN = {
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
};

/** An item's number in a list whose `type` is HTML's `a`, `A`, `i` or `I`. Any other type gives digits. */
export function listNumber(count: number, type = "1"): string {
  if (!/^[ai]$/i.test(type) || !(count >= 1 && count < 4000)) return String(count);
  const text = /a/i.test(type) ? letters(count) : roman(count);
  return /[AI]/.test(type) ? text.toUpperCase() : text;
}

function letters(count: number): string {
  return count ? letters(Math.floor((count - 1) / 26)) + String.fromCharCode(97 + (count - 1) % 26) : "";
}

function roman(count: number): string {
  const [digit, value] = Object.entries(ROMAN).find(([, value]) => value <= count) ?? [];
  return value ? digit + roman(count - value) : "";
}
