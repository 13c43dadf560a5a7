// Stands in for your database and your login.

export interface Order {
  readonly id: string;
  readonly customer: string;
  readonly item: string;
  readonly total: number;
  refunded: number;
}

export interface Account {
  readonly tenant: string;
  readonly isManager: boolean;
}

/** By user id. */
export const accounts: Map<string, Account> = new Map([
  ["acme-customer", { tenant: "acme", isManager: false }],
  ["acme-manager", { tenant: "acme", isManager: true }],
  ["birch-customer", { tenant: "birch", isManager: false }],
  ["birch-manager", { tenant: "birch", isManager: true }],
]);

/** Each tenant has a database of its own. */
export const databases: Record<string, Order[]> = {
  acme: [
    { id: "A-100", customer: "acme-customer", item: "kettle", total: 35, refunded: 0 },
    { id: "A-200", customer: "acme-customer", item: "espresso machine", total: 480, refunded: 0 },
  ],
  birch: [
    { id: "B-100", customer: "birch-customer", item: "lamp", total: 60, refunded: 0 },
    { id: "B-200", customer: "birch-customer", item: "armchair", total: 320, refunded: 0 },
  ],
};
