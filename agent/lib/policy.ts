/** What the assistant may pay out without asking a person. */
export const REFUND_LIMIT: string = "€50";

export const RETURN_DAYS: number = 30;
