import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Future;
import kafka.api.FetchRequestBuilder;
import kafka.consumer.Consumer;
import kafka.consumer.ConsumerConfig;
import kafka.javaapi.consumer.SimpleConsumer;
import kafka.javaapi.producer.Producer;
import kafka.producer.KeyedMessage;
import kafka.producer.ProducerConfig;

/** Drives the Scala client of 0.8.2, whose groups live in ZooKeeper. */
public class ScalaClient extends Driver {
    private static final int TIMEOUT_MS = 30_000, FETCH_BYTES = 1 << 20, WAIT_MS = 100;

    public static void main(String[] arguments) {
        new ScalaClient().run(arguments);
    }

    @Override
    void produce(String servers, String topic, String codec, List<Pair> records) {
        var settings = properties(Map.of("metadata.broker.list", servers, "compression.codec", codec));
        var producer = new Producer<byte[], byte[]>(new ProducerConfig(settings));
        // An array's hash is its identity, so the partition is chosen by a buffer of the same bytes.
        producer.send(records.stream()
                .map(pair -> new KeyedMessage<>(topic, pair.key(), ByteBuffer.wrap(pair.key()), pair.value()))
                .toList());
        producer.close();
    }

    @Override
    void consume(String servers, String topic, String group, Future<?> inputEnded) throws Exception {
        if (group != null)
            consumeInGroup(servers, topic, group, inputEnded);
        else
            consumeAlone(servers.split(":"), topic, inputEnded);
    }

    private static void consumeInGroup(String zookeeper, String topic, String group, Future<?> inputEnded)
            throws Exception {
        var settings = Map.of("zookeeper.connect", zookeeper, "group.id", group, "auto.offset.reset", "smallest");
        var connector = Consumer.createJavaConsumerConnector(new ConsumerConfig(properties(settings)));
        var stream = connector.createMessageStreams(Map.of(topic, 1)).get(topic).get(0);
        new Thread(() -> {
            for (var record : stream)
                report(record.partition(), record.offset(), record.key(), record.message());
        }).start();
        inputEnded.get();
        connector.shutdown();
    }

    private static void consumeAlone(String[] address, String topic, Future<?> inputEnded) {
        var consumer = new SimpleConsumer(address[0], Integer.parseInt(address[1]), TIMEOUT_MS, FETCH_BYTES, "alone");
        var next = new long[PARTITIONS.size()];
        while (!inputEnded.isDone()) {
            var request = new FetchRequestBuilder().maxWait(WAIT_MS).minBytes(1);
            PARTITIONS.forEach(partition -> request.addFetch(topic, partition, next[partition], FETCH_BYTES));
            var response = consumer.fetch(request.build());
            for (int partition : PARTITIONS) {
                if (response.errorCode(topic, partition) != 0)
                    throw new IllegalStateException("Fetch error " + response.errorCode(topic, partition));
                for (var entry : response.messageSet(topic, partition)) {
                    report(partition, entry.offset(), bytes(entry.message().key()), bytes(entry.message().payload()));
                    next[partition] = entry.nextOffset();
                }
            }
        }
        consumer.close();
    }

    private static Properties properties(Map<String, String> settings) {
        var properties = new Properties();
        properties.putAll(settings);
        return properties;
    }

    private static byte[] bytes(ByteBuffer buffer) {
        var bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        return bytes;
    }
}
