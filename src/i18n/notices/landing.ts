import { catalogue } from "../language.ts";

export const landingNotices = catalogue({}, {});
