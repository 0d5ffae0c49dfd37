import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Drives kafka-clients, from 0.10.2 to 4.1. */
public class JavaClient extends Driver {
    private static final long POLL_MS = 100;

    public static void main(String[] arguments) {
        new JavaClient().run(arguments);
    }

    @Override
    void produce(String servers, String topic, String codec, List<Pair> records) throws Exception {
        var settings = new HashMap<String, Object>(Map.of("bootstrap.servers", servers, "compression.type", codec));
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            var sent = records.stream()
                    .map(pair -> producer.send(new ProducerRecord<>(topic, pair.key(), pair.value())));
            for (var acknowledgement : sent.toList())
                acknowledgement.get();
        }
    }

    @Override
    void consume(String servers, String topic, String group, Future<?> inputEnded) throws Exception {
        var settings = new HashMap<String, Object>(Map.of("bootstrap.servers", servers));
        settings.put("auto.offset.reset", "earliest");
        if (group != null)
            settings.put("group.id", group);
        else
            settings.put("enable.auto.commit", false);
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            if (group != null) {
                consumer.subscribe(List.of(topic));
            } else {
                consumer.assign(PARTITIONS.stream().map(partition -> new TopicPartition(topic, partition)).toList());
                consumer.seekToBeginning(consumer.assignment());
            }
            while (!inputEnded.isDone())
                for (var record : poll(consumer))
                    report(record.partition(), record.offset(), record.key(), record.value());
        }
    }

    /** No form of poll() is in every release. */
    @SuppressWarnings("unchecked")
    static ConsumerRecords<byte[], byte[]> poll(KafkaConsumer<byte[], byte[]> consumer) throws Exception {
        var type = KafkaConsumer.class;
        Object records;
        try {
            records = type.getMethod("poll", Duration.class).invoke(consumer, Duration.ofMillis(POLL_MS));
        } catch (NoSuchMethodException before20) {
            records = type.getMethod("poll", long.class).invoke(consumer, POLL_MS);
        }
        return (ConsumerRecords<byte[], byte[]>) records;
    }
}
