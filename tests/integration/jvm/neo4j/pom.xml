<?xml version="1.0" encoding="UTF-8"?>
<!-- Builds nothing: it names the jars of the server, neo4j-admin and cypher-shell for the tests. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>newslink</groupId>
  <artifactId>neo4j-server</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <properties>
    <neo4j.version>5.26.0</neo4j.version>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>${neo4j.version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>cypher-shell</artifactId>
      <version>${neo4j.version}</version>
    </dependency>
  </dependencies>
</project>
