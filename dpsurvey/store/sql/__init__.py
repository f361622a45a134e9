"""What the back ends share. Its SQL means the same to SQLite and to PostgreSQL."""
