import { catalogue } from "../language.ts";

export const claudeNotices = catalogue({}, {});
