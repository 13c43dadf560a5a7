import { z } from "zod";

export const Id = z.string().min(1).max(256).refine(
  (id) => !/\p{Cc}/u.test(id),
  "Must hold no control character",
);

export const AnyObject = z.record(z.string(), z.unknown());
export const Names = z.array(z.string());
export const Labels = z.record(z.string(), z.string());
