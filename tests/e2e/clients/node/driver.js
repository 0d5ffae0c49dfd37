// Drives KafkaJS. ../drivers.py describes the command line.
const { randomUUID } = require("node:crypto");
const { text } = require("node:stream/consumers");
const { CompressionTypes, Kafka, logLevel } = require("kafkajs");

const [command, server, topic, last] = process.argv.slice(2);
const kafka = new Kafka({ brokers: [server], logLevel: logLevel.WARN });

async function produce(codec) {
    const messages = (await text(process.stdin)).trim().split("\n").map((line) => {
        const [key, value] = line.split(" ").map((word) => Buffer.from(word, "hex"));
        return { key, value };
    });
    const producer = kafka.producer();
    await producer.connect();
    const compression = { none: CompressionTypes.None, gzip: CompressionTypes.GZIP }[codec];
    await producer.send({ topic, compression, messages });
    await producer.disconnect();
}

// KafkaJS cannot read outside a group.
async function consume(groupId = randomUUID()) {
    const consumer = kafka.consumer({ groupId });
    await consumer.connect();
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({
        eachMessage: async ({ partition, message: { offset, key, value } }) =>
            console.log(`${partition} ${offset} ${key.toString("hex")} ${value.toString("hex")}`),
    });
    await text(process.stdin);
    await consumer.disconnect();
}

({ produce, consume })[command](last);
