#!/bin/sh
# Makes a repository in the new folder $1, on a branch with one fault and a large generated file.
set -e
mkdir "$1"
cd "$1"
git init -q -b main
commit() { git add . && git -c user.name=sample -c user.email=sample@example.com commit -q --no-gpg-sign -m "$1"; }

mkdir generated src
echo 'export const find = (db, id) => db.get("SELECT * FROM orders WHERE id = ?", id);' > src/orders.js
commit "Find an order"

git switch -q -c search
echo 'export const search = (db, item) => db.all(`SELECT * FROM orders WHERE item = "${item}"`);' >> src/orders.js
seq -f 'item-%g,in stock' 50000 > generated/stock.csv
commit "Search the orders"
