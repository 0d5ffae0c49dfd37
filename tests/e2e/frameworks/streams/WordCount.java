import java.util.List;
import java.util.Properties;
import java.util.concurrent.Semaphore;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;

/**
 * WordCount SERVERS [WORD]
 *
 * <p>For each word in the topic "lines", writes "WORD COUNT" to "counts". After writing the count of the given word it
 * hangs, so that its transaction stays open.
 */
public class WordCount {
    public static void main(String[] arguments) {
        var builder = new StreamsBuilder();
        var counts = builder.<String, String>stream("lines")
                .flatMapValues(line -> List.of(line.split(" ")))
                .groupBy((key, word) -> word, Grouped.as("words"))
                .count(Materialized.as("totals"))
                .toStream()
                .mapValues((word, count) -> word + " " + count);
        counts.to("counts");
        if (arguments.length > 1) {
            counts.filter((word, count) -> word.equals(arguments[1]))
                    .foreach((word, count) -> new Semaphore(0).acquireUninterruptibly());
        }

        var settings = new Properties();
        settings.put("bootstrap.servers", arguments[0]);
        settings.put("application.id", "word-count");
        settings.put("processing.guarantee", "exactly_once_v2");
        settings.put("default.key.serde", Serdes.StringSerde.class);
        settings.put("default.value.serde", Serdes.StringSerde.class);
        settings.put("state.dir", "state");
        // Without a cache every count is written, so one that is lost or doubled shows.
        settings.put("statestore.cache.max.bytes", 0);
        settings.put("repartition.purge.interval.ms", 1000);
        settings.put("session.timeout.ms", 15_000);
        new KafkaStreams(builder.build(), settings).start();
    }
}
