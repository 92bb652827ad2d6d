/** What a reply adds to a model's name, as in `gpt-5-2025-08-07`. */
export const DATE_SUFFIX = /-\d{4}-?\d\d-?\d\d$/;
