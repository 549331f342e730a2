import { catalogue } from "../language.ts";

export const reviewNotices = catalogue({}, {});
