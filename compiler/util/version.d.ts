/** The version in package.json, which the packaging step puts in. */
declare const SKILLC_VERSION: string;
