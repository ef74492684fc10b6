import { expect } from "@playwright/test";
import { readdirSync } from "node:fs";
import { card, expectAccessible, link, signIn, test, visit } from "./fixtures";

test.use({ command: "demo" });

test("the demo flows and cleans up, and its pages pass axe", async ({ page, server }) => {
  await signIn(page, server);
  await expect(card(page, "Needs attention").locator(".badge")).toHaveText([
    "held",
    "rejects",
    "failed",
    "late",
    "failing",
  ]);
  await expect(card(page, "Latest files")).toContainText(/just now|\d s ago/);
  await expectAccessible(page);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 375, height: 700 });
  await expectAccessible(page);

  const pages = {
    "tables/prod.shop.orders?status=ignored": link(page, "Send it again"),
    "tables/prod.billing.payments/rejects": page.locator("mark").first(),
    "tables/prod.shop.orders/contract": page.getByText("Version 1", { exact: true }),
    "tables/prod.shop.orders/access": page.getByText("shop-exporter").first(),
    "upload?table=prod.shop.orders": page.getByText("Drop files here"),
    "sql?table=prod.shop.orders": page.getByTitle("prod.web.page_views"),
  };
  for (const [path, sign] of Object.entries(pages)) {
    await visit(page, server, path);
    await expect(sign).toBeVisible();
    await expectAccessible(page);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(375);
  }

  await visit(page, server, "tables/prod.shop.sales_by_country");
  await expect(page.locator(".page-head .button")).toHaveText(["Query"]);
  await link(page, "Upload").click();
  await expect(page.getByRole("option", { name: "prod.shop.orders" })).toHaveCount(1);
  await expect(page.getByRole("option", { name: "sales_by_country" })).toHaveCount(0);

  expect(readdirSync(server.folder)).toHaveLength(1);
  await server.stop();
  expect(readdirSync(server.folder)).toEqual([]);
});
