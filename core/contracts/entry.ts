/** One line of a run's journal. A store keeps it as JSON, and gives it back equal. */
export interface Entry {
  /** Its place, counted from 1 without gaps. */
  readonly seq: number;
  /** In ISO 8601. */
  readonly time: string;
  /** An event's type, or one that starts with `effect.` and is no event. */
  readonly type: string;
  /** The step or effect that it is about. */
  readonly key: string;
  /** The fields of its type. */
  readonly data: object;
  /** Marks the outcome of an effect, and holds a hash of what was asked, which may be empty. */
  readonly hash?: string;
}
