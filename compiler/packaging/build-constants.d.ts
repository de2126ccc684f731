/** The version in package.json, which the packaging step puts in. */
declare const SKILLC_VERSION: string;

/** A digest of the CLI's bundled files, which the packaging step puts in. */
declare const SKILLC_CLI_DIGEST: string;
