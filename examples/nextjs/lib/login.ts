// Stands in for your login. The cookie is just a name, so anyone can be anyone.
import { cookies } from "next/headers";

export async function currentUser(): Promise<string | undefined> {
  return (await cookies()).get("user")?.value;
}

export async function logIn(form: FormData): Promise<void> {
  "use server";
  (await cookies()).set("user", String(form.get("name")), { httpOnly: true, sameSite: "lax" });
}

export async function logOut(): Promise<void> {
  "use server";
  (await cookies()).delete("user");
}
