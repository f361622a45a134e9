# Two nodes and PostgreSQL on one machine, behind that machine's nginx. See docs/deployment.md.

x-node: &node
  build: .
  restart: unless-stopped
  init: true
  depends_on:
    database:
      condition: service_healthy
  environment:
    DPSURVEY_DATABASE: postgresql://dpsurvey@database/dpsurvey
    PGPASSWORD: ${DATABASE_PASSWORD:?set it in the file .env}
    DPSURVEY_PUBLIC_URL: ${DPSURVEY_PUBLIC_URL:?set it in the file .env}
    DPSURVEY_PROXY_ADDRESS: 172.29.80.0/24
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # True answers pass through memory. Equal limits keep it out of swap.
  mem_limit: 2g
  memswap_limit: 2g

services:
  first:
    <<: *node
    ports: ["127.0.0.1:8000:8000"]
  second:
    <<: *node
    ports: ["127.0.0.1:8001:8000"]
  database:
    image: postgres:15
    restart: unless-stopped
    # With these, its log quotes no row and does not show when people answered.
    command:
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
      - --log_checkpoints=off
    environment:
      POSTGRES_USER: dpsurvey
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?set it in the file .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=dpsurvey]
      interval: 5s

volumes:
  database: {}

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.80.0/24
