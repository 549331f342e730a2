import { catalogue } from "../language.ts";

export const codexNotices = catalogue({}, {});
