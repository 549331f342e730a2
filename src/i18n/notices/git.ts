import { catalogue } from "../language.ts";

export const gitNotices = catalogue({}, {});
