/** Which preview a request is for, as JSON. */
export const VISIT_HEADER = "x-paddock-visit";

/** Marks a reply as the app's. Any other is an error of our own. */
export const FROM_APP_HEADER = "x-paddock-from-app";

/** Headers that Paddock's parts send each other. None comes in from a visitor, or goes on to an app. */
export const OWN_HEADERS = /^(x-)?paddock-/i;
