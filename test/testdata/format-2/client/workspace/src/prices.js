export const vat = 0.055;
