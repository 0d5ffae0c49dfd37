# One broker on localhost:9092, with its status page at http://localhost:9404/. Start it with: docker compose up
services:
  zookeeper:
    image: zookeeper:3.8
    volumes:
      - zookeeper-data:/data
      - zookeeper-log:/datalog

  broker:
    build: .
    depends_on: [zookeeper]
    restart: on-failure
    stop_grace_period: 2m
    ports:
      - 127.0.0.1:9092:9092
      - 127.0.0.1:9404:9404
    ulimits:
      nofile: 262144
    volumes:
      - broker-data:/var/lib/kafka/data
    environment:
      KAFKA_BROKER_ID: 0
      KAFKA_ZOOKEEPER_CONNECT: zookeeper:2181
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # This machine's programs use the first, and other containers the second.
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9092,CONTAINERS://broker:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_ODRADEK_HTTP_ADDRESS: 0.0.0.0:9404
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1

volumes:
  zookeeper-data:
  zookeeper-log:
  broker-data:
