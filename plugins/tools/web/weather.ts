import { messageOf } from "../../../core/data/errors.ts";
import { download } from "./download.ts";

const LARGEST_REPORT = 1_000_000;

type Texts = readonly { readonly value: string }[];

/** The part of wttr.in's `j1` format that is used. */
interface Report {
  readonly current_condition: readonly (
    & Record<
      "temp_C" | "temp_F" | "FeelsLikeC" | "humidity" | "windspeedKmph",
      string
    >
    & { readonly weatherDesc?: Texts }
  )[];
  readonly nearest_area?: readonly Partial<
    Record<"areaName" | "country", Texts>
  >[];
  readonly weather?: readonly Record<
    "date" | "mintempC" | "maxtempC",
    string
  >[];
}

export async function weather(location: string, baseUrl: string, signal: AbortSignal): Promise<string> {
  // Given no place, the service would answer for wherever this machine is.
  if (!/[\p{L}\p{N}]/u.test(location)) {
    throw new Error("Name a place, such as Lisbon.");
  }
  const url = new URL(`${baseUrl.replace(/\/+$/, "")}/${encodeURIComponent(location.trim())}?format=j1`);
  try {
    const { status, bytes } = await download(url, {
      allowHosts: [url.hostname],
      maxBytes: LARGEST_REPORT,
      signal,
    });
    if (status === 404) {
      throw new Error("the place is unknown. Try a larger town nearby");
    }
    if (status !== 200) throw new Error(`${url.host} answered ${status}`);
    return describe(parseReport(bytes), location);
  } catch (cause) {
    signal.throwIfAborted();
    throw new Error(`Cannot get the weather for "${location}": ${messageOf(cause)}.`, { cause });
  }
}

function parseReport(bytes: Uint8Array): Report {
  const text = new TextDecoder().decode(bytes);
  try {
    const json = JSON.parse(text);
    const report = json.data ?? json;
    if (report.current_condition[0].temp_C !== undefined) return report;
  } catch {
    // The service apologises in plain text, with a 200, when it is overloaded.
  }
  throw new Error(`the service sent no report (${text.slice(0, 200).trim()})`);
}

function describe(
  { current_condition: [now], nearest_area, weather = [] }: Report,
  location: string,
): string {
  const area = nearest_area?.[0];
  const near = [area?.areaName, area?.country].flatMap((texts) => texts?.[0]?.value ?? []).join(", ");
  const sky = now.weatherDesc?.[0]?.value.trim() ?? "now";
  return [
    `${location}${near && ` (${near})`}: ${sky}, ${now.temp_C}°C (${now.temp_F}°F)`,
    `Feels like ${now.FeelsLikeC}°C, humidity ${now.humidity}%, wind ${now.windspeedKmph} km/h`,
    ...weather.map((day) => `${day.date}: ${day.mintempC} to ${day.maxtempC}°C`),
  ].join("\n");
}
