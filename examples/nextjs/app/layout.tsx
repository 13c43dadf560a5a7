import type { ReactNode } from "react";

export const metadata = { title: "Pizzeria", icons: "data:," };

export default function Layout({ children }: { children: ReactNode }) {
  return (
    <html lang="en">
      <body style={{ maxWidth: "36rem", margin: "auto", padding: "1rem", font: "16px/1.5 system-ui" }}>
        <h1>Pizzeria</h1>
        {children}
      </body>
    </html>
  );
}
