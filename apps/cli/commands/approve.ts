import { answering } from "../watch/answering.ts";

export default answering(true);
