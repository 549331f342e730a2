import { catalogue } from "../language.ts";

export const agentsNotices = catalogue({}, {});
