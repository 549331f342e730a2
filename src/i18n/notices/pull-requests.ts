import { catalogue } from "../language.ts";

export const pullRequestsNotices = catalogue({}, {});
