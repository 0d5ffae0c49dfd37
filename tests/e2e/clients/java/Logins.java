import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Tries many settings in one JVM. For each line "FILE TOPIC VALUE" of its input, it writes the value with the settings
 * in that file and reads it back. It prints a line with what it read, or else with why it failed.
 */
public class Logins {
    public static void main(String[] arguments) {
        var output = System.out;
        // Some releases log to standard output.
        System.setOut(System.err);
        new BufferedReader(new InputStreamReader(System.in)).lines().map(line -> line.split(" ")).forEach(words -> {
            try {
                output.println(echo(words[0], words[1], words[2]));
            } catch (Exception failure) {
                output.println(causesOf(failure).replace('\n', ' '));
            }
        });
    }

    private static String causesOf(Throwable failure) {
        return failure == null ? "" : failure + "; " + causesOf(failure.getCause());
    }

    private static String echo(String path, String topic, String value) throws Exception {
        var settings = new Properties();
        try (var file = new FileReader(path)) {
            settings.load(file);
        }
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            producer.send(new ProducerRecord<>(topic, 0, new byte[1], value.getBytes())).get();
        }
        settings.put("enable.auto.commit", false);
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(List.of(new TopicPartition(topic, 0)));
            consumer.seekToBeginning(consumer.assignment());
            while (true)
                for (var record : JavaClient.poll(consumer))
                    return new String(record.value());
        }
    }
}
