import { APP_TARGETS } from "./app_targets.ts";
import { FILE_TARGETS } from "./file_targets.ts";
import { MODEL_TARGETS } from "./model_targets.ts";

export const TARGETS = [...FILE_TARGETS, ...MODEL_TARGETS, ...APP_TARGETS];
