import { catalogue } from "../language.ts";

export const configNotices = catalogue({}, {});
