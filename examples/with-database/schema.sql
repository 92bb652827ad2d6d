-- Every statement can run twice, so this file serves both a new database and an old one.
create table if not exists orders (id serial primary key, cents integer not null);
