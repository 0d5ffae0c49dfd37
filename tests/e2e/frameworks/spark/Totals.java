import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Totals SERVERS
 *
 * <p>Reads what is new in the topic "words", writes "WORD COUNT" to "totals" for each word whose count rose, and ends.
 */
public class Totals {
    public static void main(String[] arguments) throws Exception {
        var spark = SparkSession.builder()
                .master("local[2]")
                .config("spark.ui.enabled", false)
                .config("spark.sql.shuffle.partitions", 2)
                .getOrCreate();
        spark.readStream()
                .format("kafka")
                .option("kafka.bootstrap.servers", arguments[0])
                .option("kafka.isolation.level", "read_committed")
                .option("subscribe", "words")
                .option("startingOffsets", "earliest")
                .load()
                .selectExpr("string(value) as word")
                .groupBy("word")
                .count()
                .selectExpr("word as key", "concat_ws(' ', word, count) as value")
                .writeStream()
                .outputMode("update")
                .format("kafka")
                .option("kafka.bootstrap.servers", arguments[0])
                .option("topic", "totals")
                .option("checkpointLocation", "checkpoint")
                .trigger(Trigger.AvailableNow())
                .start()
                .awaitTermination();
        spark.stop();
    }
}
