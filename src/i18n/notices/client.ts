import { catalogue } from "../language.ts";

export const clientNotices = catalogue({}, {});
