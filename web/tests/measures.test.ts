import { expect, test } from "vitest";
import { exactly, money } from "../src/console/ui/measures";
import { periodOf } from "../src/console/usage/periods";

test("money never passes through a float, and a small amount is not shown as nothing", () => {
  expect(exactly("999999999.999999200002", "USD")).toBe("$999,999,999.999999200002");
  expect(["1.005", "0", "0.3", "0.000012345"].map((each) => money(each, "EUR"))).toEqual([
    "€1.01",
    "€0.00",
    "€0.30",
    "€0.0000123",
  ]);
});

test("last month is a calendar month", () => {
  expect(periodOf("last-month", new Date(2028, 2, 31))).toEqual({ since: "2028-02-01", until: "2028-02-29" });
});
