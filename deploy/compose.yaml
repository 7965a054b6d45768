# Kafka and a stream on one host: docker compose --file deploy/compose.yaml up --build
# Send articles to the topic `news` at 127.0.0.1:9092; the tables appear in out/stream.
name: newslink

services:
  kafka:
    image: apache/kafka:4.1.1
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,SERVICES://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,SERVICES://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,SERVICES:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: SERVICES
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      # The stream refuses a topic that was created anew, so the log has to outlive the container.
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server localhost:19092 --list
      interval: 15s
      retries: 8
    restart: unless-stopped

  topic:
    image: apache/kafka:4.1.1
    command: >
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic news --partitions 3
    depends_on:
      kafka:
        condition: service_healthy

  stream:
    image: newslink
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    entrypoint: [newslink]
    command: >
      stream --brokers kafka:19092 --topic news --output /data/stream --metrics 0.0.0.0:9464
    # On a host with NVIDIA's container toolkit, add `gpus: all`.
    ports:
      - 127.0.0.1:9464:9464
    volumes:
      - ../out:/data
    depends_on:
      topic:
        condition: service_completed_successfully
    init: true
    stop_grace_period: 2m
    restart: unless-stopped

volumes:
  kafka:
